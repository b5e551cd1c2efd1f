# Prometheus alert rules for `replicator run --listen`, scraped as the job "pgrank".
# docs/troubleshooting.md says what to do about each state.
groups:
  - name: pgrank
    rules:
      - alert: PgrankDaemonDown
        expr: absent(up{job="pgrank"}) or up{job="pgrank"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The replicator {{ $labels.instance }} is not running. Unless a standby has taken over, its slot retains WAL and its answers age."

      - alert: PgrankServerUnreachable
        expr: pgrank_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its source or its target. Its log says which."

      - alert: PgrankFailed
        expr: pgrank_state{state="failed"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} gives no answers. replicator status names the cause and the fix."

      - alert: PgrankNotReady
        expr: sum without (state) (pgrank_state{state=~"pending|building|stale"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is taking long to be built or repaired. The log says what it waits for."

      # Raise the threshold above --poll-every if that is long.
      - alert: PgrankLagging
        expr: pgrank_lag_seconds > 60 and ignoring (state) pgrank_state{state="ready"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is {{ $value | humanizeDuration }} behind its table."

      # At half of max_slot_wal_keep_size, or at 4 GiB if that comes first. Past the limit the slot is lost.
      - alert: PgrankRetainingWAL
        expr: pgrank_retained_wal_bytes > clamp_max(pgrank_retained_wal_limit_bytes / 2, 4 * 2^30)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The slot keeps {{ $value | humanize1024 }}B of WAL on the source."

      - alert: PgrankDrift
        expr: increase(pgrank_drift_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} had drifted from its table. Find out who else writes to it."

      - alert: PgrankRepairingOften
        expr: increase(pgrank_builds_total[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} keeps being repaired, and each repair reads its whole table."
