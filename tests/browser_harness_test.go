//go:build browser

package tests

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// A browser is one tab of headless Chromium, for the pages of one daemon.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

// openBrowser fails the test if a page ever throws an error, or breaks its content security policy.
func openBrowser(served endpoints) browser {
	t := served.t
	t.Helper()
	ctx, cancel := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")))
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium, which \"make chromium\" installs: %v", err)
	}

	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			// The browser also logs each page whose status is not 200, and each refresh that fails.
			if err == nil && message.Source != "network" {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	return browser{t, ctx, "http://" + served.address}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b browser) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + path))
}

// evaluate returns the value of a JavaScript expression. It fails while the tab is between two pages.
func evaluate[T any](b browser, expression string) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression))
}

// run runs JavaScript statements on a page that has loaded.
func (b browser) run(statements string) {
	b.t.Helper()
	_, err := evaluate[bool](b, `{`+statements+`}; true`)
	must(b.t, err)
}

// waitUntil waits for a JavaScript condition to hold on a page that has loaded.
func (b browser) waitUntil(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool {
		holds, err := evaluate[bool](b, `document.readyState === "complete" && Boolean(`+condition+`)`)
		return err == nil && holds
	})
}

// waitForText waits for an element to be visible with some text in it. Any run of white space is one space.
func (b browser) waitForText(selector, text string) {
	b.t.Helper()
	b.waitUntil(element(selector) + `.checkVisibility() && ` + element(selector) + `.innerText.replace(/\s+/g, " ").includes(` + strconv.Quote(text) + `)`)
}

// click finds and clicks in one step, since a refresh can replace the element between two.
func (b browser) click(selector string) {
	b.t.Helper()
	b.waitUntil(element(selector) + `.click() ?? true`)
}

func element(selector string) string {
	return `document.querySelector(` + strconv.Quote(selector) + `)`
}

// emulate sets the size of the screen, and the scheme "light" or "dark".
func (b browser) emulate(width, height int64, scheme string, options ...chromedp.EmulateViewportOption) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height, options...))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
}

// screenshot saves a picture in the directory PGRANK_TEST_SCREENSHOTS, if that is set.
func (b browser) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("PGRANK_TEST_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))
	}
}
