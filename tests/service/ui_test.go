package service

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/go-rod/rod"
	keys "github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

// webUI is Temporal's web UI in a browser.
type webUI struct {
	t    *testing.T
	page *rod.Page
}

func openUI(t *testing.T) *webUI {
	browser := rod.New().ControlURL(servers.Chromium(t)).NoDefaultDevice()
	must(t, browser.Connect())
	page, err := browser.Page(proto.TargetCreateTarget{})
	must(t, err)
	must(t, page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 1500, Height: 860, DeviceScaleFactor: 1}))
	ui := &webUI{t: t, page: page}
	t.Cleanup(func() {
		if t.Failed() {
			ui.screenshot("failure")
			t.Logf("the page says:\n%s", ui.text())
		}
	})
	return ui
}

// screenshot saves the page in the folder that PENSTOCK_TEST_SCREENSHOTS names, if it is set.
func (ui *webUI) screenshot(name string) {
	if folder := os.Getenv("PENSTOCK_TEST_SCREENSHOTS"); folder != "" {
		picture, err := ui.page.Screenshot(false, nil)
		must(ui.t, err)
		must(ui.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}

func (ui *webUI) visit(url string) {
	ui.t.Helper()
	must(ui.t, ui.page.Navigate(url))
}

// find waits for a visible element whose text matches a pattern.
func (ui *webUI) find(selector, text string) *rod.Element {
	ui.t.Helper()
	element, err := ui.page.Timeout(harness.Patience).ElementByJS(rod.Eval(`(selector, text) =>
		[...document.querySelectorAll(selector)].find(e => e.checkVisibility() && RegExp(text).test(e.innerText)) ?? null`, selector, text))
	if err != nil {
		ui.t.Fatalf("no %s with %q: %v", selector, text, err)
	}
	return element
}

// click goes by the element and not by its place, since the page keeps moving as events arrive.
func (ui *webUI) click(selector, text string) {
	ui.t.Helper()
	_, err := ui.find(selector+":not(:disabled)", text).Eval("() => this.click()")
	must(ui.t, err)
}

func (ui *webUI) write(selector, text string) {
	ui.t.Helper()
	must(ui.t, ui.find(selector, "").Focus())
	must(ui.t, ui.page.InsertText(text))
}

// text is what a person can read, with the text of the frames in which the UI shows Markdown.
func (ui *webUI) text() string {
	text, err := ui.page.Eval(`() => [document, ...[...document.querySelectorAll("iframe")].map(frame => frame.contentDocument)]
		.map(part => part?.body?.innerText).join("\n")`)
	if err != nil {
		return err.Error()
	}
	return text.Value.Str()
}

// read waits until the page shows each pattern. The key R has the UI ask for the current details again.
func (ui *webUI) read(patterns ...string) {
	ui.t.Helper()
	for _, pattern := range patterns {
		pressed := time.Now()
		harness.Eventually(ui.t, "the page to show "+pattern, func() bool {
			if time.Since(pressed) > 2*time.Second {
				must(ui.t, ui.page.Keyboard.Type(keys.KeyR))
				pressed = time.Now()
			}
			return regexp.MustCompile(pattern).MatchString(ui.text())
		})
	}
}

// update sends one of the workflow's updates from its menu, and waits for its success, which closes the dialog.
func (ui *webUI) update(name, input string) {
	ui.t.Helper()
	const dialog = "dialog[open] "
	ui.click("button", "More Actions")
	ui.click("[role=menuitem]", "Send an Update")
	ui.click(dialog+`[data-testid="update-select-button"]`, "")
	ui.click(dialog+"[role=option]", "^"+name+`\s+\w`) // with its description
	if input != "" {
		ui.write(dialog+".cm-content", input)
	}
	ui.click(dialog+`[data-testid="confirm-modal-button"]`, "")
	ui.find("body:not(:has(dialog[open]))", "")
}

func TestAMigrationFromTheWebUIAlone(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, servers.MySQL), servers.Database(t, servers.Postgres)
	must(t, shop.Create(source, 5000))
	source.SQL(t, "UPDATE customer SET newsletter = 7 WHERE id = 3; ANALYZE TABLE customer, purchase")
	c := newCluster(t, source.URL, target.URL)
	_, url := c.dev()
	ui := openUI(t)

	ui.visit(url + "/namespaces/default/workflows/start-workflow")
	ui.write("#workflowId", "shop")
	ui.write("#workflowType", "Migration")
	ui.write(".cm-content", `{"source": "shop", "target": "new", "follow": true, "chunk_rows": 2000}`)
	ui.write("#taskQueue", "penstock")
	must(t, ui.page.Keyboard.Type(keys.Tab))
	ui.read("Task Queue is Active")
	ui.screenshot("start")
	ui.click(`[data-testid="start-workflow-button"]`, "")
	ui.visit(ui.find(`a[href*="/workflows/shop/"]`, "").MustProperty("href").Str())

	ui.click("#user-metadata-tab", "")
	ui.read("blocked while loading", `customer\.newsletter`, "send the update replay", `chunk \d of customer`, `purchase\W+5,000`)
	ui.screenshot("blocked")
	source.SQL(t, "UPDATE customer SET newsletter = 1 WHERE id = 3")
	ui.update("replay", "")
	ui.read("shop → new: following")
	buyer, err := shop.Start(source, 10)
	must(t, err)
	ui.read(`customer\W+500\W`, "4 equal", `Lag: .* Changes applied: [1-9]`)
	ui.screenshot("following")

	ui.update("cutover", `{"timeout": "3m"}`)
	ui.read("shop → new: done", "Sealed: the target takes the writes")
	ui.screenshot("done")
	harness.Eventually(t, "the source to refuse a purchase", func() bool { return buyer.Tally().Refused > 0 })
	buyer.Stop()
	harness.Equal(t, source, target)
}
