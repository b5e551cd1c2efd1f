// Package web serves the read-only pages of a daemon: the overview at /, and the boards at /indexes/NAME.
//
// The overview shows no row's values and no server's message, which could quote one. The boards do show
// rows, so they are served only on request. The pages load nothing from elsewhere, and work without their
// script, which only refreshes them. However many people look, they use two connections besides a survey's.
//
// A standby daemon applies nothing, so its overview has no changes and no count of a build's rows.
// With the boards on, the pages are served only under a loopback name or one that was given. Metrics and
// health checks answer under any name.
package web

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/internal/cli/printable"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

//go:embed templates assets
var files embed.FS

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "no-referrer",
	"Cache-Control":                "no-store",
}

// Options say what the pages show, and where they read it.
type Options struct {
	Target database.Address
	// Redis must not be the daemon's own, which would wait behind the pages. Nil leaves caches without a size.
	Redis    *keyspace.Server
	Surveyor *monitor.Surveyor
	Progress *monitor.Progress
	Log      *slog.Logger

	Browse bool  // serve the boards
	Hosts  Hosts // under which the pages are served, if the boards are
}

type site struct {
	Options
	reader   reader
	overview overviews
}

// New returns the handler of the pages. Its queries end with ctx.
func New(ctx context.Context, o Options) http.Handler {
	s := &site{Options: o, reader: newReader(ctx, o.Target)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveOverview)
	mux.HandleFunc("GET /indexes/{name}", s.serveBoard)
	mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "assets/"+url.PathEscape(r.PathValue("file")))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if o.Browse && !o.Hosts.allow(r.Host) {
			http.Error(w, "The pages are not served under this host name. Open them as localhost, or give the name to --browse-host.", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// A frame is what the layout needs of every page.
type frame struct {
	Title string
	Root  string // the way to /, which is relative so that a proxy can serve the pages under a prefix
}

func parsePage(name string) *template.Template {
	functions := template.FuncMap{"comma": humanize.Comma, "line": printable.Line}
	return template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/"+name))
}

// render sends a whole page, or none.
func render[View overview | boardView](w http.ResponseWriter, log *slog.Logger, code int, page *template.Template, view View) {
	var body bytes.Buffer
	if err := page.Execute(&body, view); err != nil {
		log.Error("cannot render a page", "error", err)
		http.Error(w, "The page cannot be rendered. The daemon's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // which fails only if the browser has gone
}

// boardPath is relative to /.
func boardPath(name string) string {
	if strings.Trim(name, ".") == "" { // a browser would read that as a directory
		name = `"` + name + `"`
	}
	return "indexes/" + url.PathEscape(name)
}
