package service

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	keys "github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

// webUI is Temporal's web UI in a browser.
type webUI struct {
	t    *testing.T
	page *rod.Page
	// url is that of the list of workflows.
	url string
}

func openUI(t *testing.T, address string) *webUI {
	browser := rod.New().ControlURL(servers.Chromium(t)).NoDefaultDevice()
	must(t, browser.Connect())
	page, err := browser.Page(proto.TargetCreateTarget{})
	must(t, err)
	must(t, page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 1500, Height: 900, DeviceScaleFactor: 1}))
	must(t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}}.Call(page))
	ui := &webUI{t: t, page: page, url: address + "/namespaces/default/workflows"}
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

func (ui *webUI) visit(address string) {
	ui.t.Helper()
	loaded := ui.page.Timeout(harness.Patience).WaitNavigation(proto.PageLifecycleEventNameDOMContentLoaded)
	must(ui.t, ui.page.Navigate(address))
	loaded()
}

// turnTo goes to another page as a link would, which is far cheaper than to load the UI again.
func (ui *webUI) turnTo(address string) {
	ui.t.Helper()
	if !strings.HasPrefix(ui.page.MustInfo().URL, ui.url) {
		ui.visit(address)
		return
	}
	_, err := ui.page.Eval(`href => { const link = Object.assign(document.createElement("a"), {href}); document.querySelector("main").append(link); link.click(); link.remove() }`, address)
	must(ui.t, err)
}

// find waits for a visible element whose text matches a pattern.
func (ui *webUI) find(selector, text string) *rod.Element {
	ui.t.Helper()
	element, err := ui.page.Timeout(harness.Patience).Sleeper(func() utils.Sleeper { return utils.BackoffSleeper(50*time.Millisecond, 200*time.Millisecond, nil) }).ElementByJS(rod.Eval(`(selector, text) =>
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
	must(ui.t, ui.page.KeyActions().Press(keys.ControlLeft).Type(keys.KeyA).Do()) // a dialog keeps its last input
	if text == "" {
		must(ui.t, ui.page.Keyboard.Type(keys.Backspace))
		return
	}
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
			if time.Since(pressed) > time.Second {
				must(ui.t, ui.page.Keyboard.Type(keys.KeyR))
				pressed = time.Now()
			}
			return regexp.MustCompile(pattern).MatchString(ui.text())
		})
	}
}

// start starts a workflow, and opens its details.
func (ui *webUI) start(id, kind, input string) {
	ui.t.Helper()
	ui.turnTo(ui.url + "/start-workflow")
	ui.write("#workflowId", id)
	ui.write("#workflowType", kind)
	ui.write(".cm-content", input)
	ui.write("#taskQueue", "penstock")
	must(ui.t, ui.find("#taskQueue", "").Blur())
	// A field that loses the focus puts its value into the page's address, which would call off a turn to another page.
	harness.Eventually(ui.t, "the form to settle", func() bool { return strings.Contains(ui.page.MustInfo().URL, "taskQueue=penstock") })
	ui.click(`[data-testid="start-workflow-button"]`, "")
	ui.open(id) // the UI's own link to it shows for five seconds, which a busy machine could miss
}

// follow opens the details of the workflow that a link leads to.
func (ui *webUI) follow(selector, text string) {
	ui.t.Helper()
	ui.click(selector, text)
	ui.click("#user-metadata-tab", "")
}

// list shows the workflows that a search finds. The list does not renew itself, so it is loaded until it has the workflow.
func (ui *webUI) list(search, id string) {
	ui.t.Helper()
	var loaded time.Time
	for patience := 2 * time.Second; loaded.IsZero() || !strings.Contains(ui.text(), id); time.Sleep(50 * time.Millisecond) {
		if time.Since(loaded) < patience {
			continue
		}
		if patience *= 2; patience > harness.Patience {
			ui.t.Fatalf("the list for %s lacks %s", search, id)
		}
		ui.visit(ui.url + "?query=" + url.QueryEscape(search))
		loaded = time.Now()
	}
}

// open waits until there is a workflow with the ID, and opens its details.
func (ui *webUI) open(id string) {
	ui.t.Helper()
	var run []string
	harness.Eventually(ui.t, "the workflow "+id, func() bool {
		_, found := get(ui.t, strings.Replace(ui.url, "/namespaces", "/api/v1/namespaces", 1)+"/"+id)
		run = regexp.MustCompile(`"runId":\s*"([^"]+)"`).FindStringSubmatch(found)
		return run != nil
	})
	ui.turnTo(ui.url + "/" + id + "/" + run[1] + "/user-metadata")
	ui.find("h1", "^"+id+`\s*$`)
}

// is waits for the status that the page gives its workflow. A page that was turned to does not always renew that.
func (ui *webUI) is(status string) {
	ui.t.Helper()
	harness.Eventually(ui.t, "the status "+status, func() bool {
		header := ui.find("main header", `(RUNNING|COMPLETED|FAILED|CANCELED|Running|Completed|Failed|Canceled)\s`).MustText()
		shown := strings.Contains(strings.ToUpper(header), strings.ToUpper(status))
		if !shown {
			ui.visit(ui.page.MustInfo().URL)
		}
		return shown
	})
}

// query runs a query until its answer has each pattern, and returns the answer.
func (ui *webUI) query(name string, patterns ...string) string {
	ui.t.Helper()
	ui.click("#queries-tab", "")
	ui.click(`[data-testid="query-select-button"]`, "")
	ui.click("[role=option]", "^"+name+`\s+\w`)
	for _, pattern := range patterns {
		var pressed time.Time
		harness.Eventually(ui.t, "the query to answer "+pattern, func() bool {
			// A press clears the answer, so the page is read before the next one.
			answered := !pressed.IsZero() && regexp.MustCompile(pattern).MatchString(ui.text())
			if !answered && time.Since(pressed) > time.Second {
				ui.click("button", "(Run|Refresh) Query")
				pressed = time.Now()
			}
			return answered
		})
	}
	return ui.text()
}

const dialog = "dialog[open] "

// send sends one of the workflow's updates from its menu. It returns the failure that the UI shows, or nothing if that shows a success.
func (ui *webUI) send(name, input string) (failure string) {
	ui.t.Helper()
	ui.click("button", "More Actions")
	ui.click("[role=menuitem]", "Send an Update")
	ui.click(dialog+`[data-testid="update-select-button"]`, "")
	ui.click(dialog+"[role=option]", "^"+name+`\s+\w`) // with its description
	ui.write(dialog+".cm-content", input)
	ui.click(dialog+`[data-testid="confirm-modal-button"]`, "")
	answer := ui.find("body:not(:has(dialog[open])), "+dialog+"[role=alert]", `\w`)
	if answer.MustProperty("tagName").Str() == "BODY" {
		return ""
	}
	failure = answer.MustText()
	ui.screenshot("update-" + name)
	ui.click(dialog+"button", "Cancel")
	ui.find("body:not(:has(dialog[open]))", "")
	return failure
}

// update is send for an update that is to succeed. A busy machine may take longer than the UI waits, so the details must show that it did.
func (ui *webUI) update(name, input string, details ...string) {
	ui.t.Helper()
	if failure := ui.send(name, input); failure != "" && !strings.Contains(failure, "is not done yet") {
		ui.t.Fatalf("the update %s has failed: %s", name, failure)
	}
	ui.read(details...)
}

// refused is send for an update that is to fail with these words.
func (ui *webUI) refused(name, input string, words ...string) {
	ui.t.Helper()
	failure := ui.send(name, input)
	for _, word := range words {
		if !strings.Contains(failure, word) {
			ui.t.Fatalf("the update %s ends with %q, want %q", name, failure, word)
		}
	}
}
