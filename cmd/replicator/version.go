package main

import (
	"cmp"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in an archive or an image. "go install" records the module's own.
var version string

type versionReport struct {
	Version string `json:"version"`
	Go      string `json:"go"`
}

func (v versionReport) print(w io.Writer) { row(w, "replicator "+v.Version) }

func versionCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: examples("replicator version --json"),
		Args:    cobra.NoArgs,
	}, func(*cobra.Command, []string) (report, error) {
		build, _ := debug.ReadBuildInfo() // present in every binary built from a module
		return versionReport{cmp.Or(version, build.Main.Version), build.GoVersion}, nil
	})
}
