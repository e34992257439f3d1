package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// dashboardSuite times the list page of the large workload beside status.
func dashboardSuite(s *session) {
	large := sizes[slices.IndexFunc(sizes, func(z size) bool { return z.name == "large" })]
	w, dir := generate(large), s.workDir("dashboard")
	remote := gittest.Serve(s, dir, gittest.Options{TLS: true})
	defer remote.Close()
	s.publishSkills(w.skills, dir, "skills.git")
	latest := map[string]rig.Sandbox{}
	s.coldRuns([]reconciler{loadout}, w, dir, remote, []string{remote.URL + "/skills.git"}, latest)
	box := latest[loadout.program]

	list, stop := s.openDashboard(box)
	defer stop()
	page := func() sample {
		result, rows := list()
		if want := large.servers + large.skills + large.rules; rows != want {
			s.Fatalf("the page has %d of %d rows", rows, want)
		}
		return result
	}
	times := s.interleave([]func() sample{
		page,
		func() sample { return s.measure(box, []string{"loadout", "status"}) },
		func() sample { return s.measure(box, []string{"loadout", "--version"}) },
	})
	t := table{{"Large workload", "Seconds"}}
	for i, name := range []string{"list page", "status", "--version"} {
		t.add(name, fmt.Sprintf("%.4f", times[i].Seconds))
	}
	fmt.Print("\n## Dashboard\n")
	t.print()
	printTargets([]target{
		{"list page: time / status", times[0].Seconds / times[1].Seconds, 2},
		{"start-up spent on the dashboard's packages / --version",
			s.startUp(box, "/web", "html", "html/template") / times[2].Seconds, 0.01},
	})
}

// openDashboard starts the dashboard. list times its list page, which must have some rows.
func (s *session) openDashboard(box rig.Sandbox) (list func() (result sample, rows int), stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ui := box.Command(ctx, "loadout", "ui")
	out, err := ui.StdoutPipe()
	s.check(err)
	s.check(ui.Start())
	link, err := bufio.NewReader(out).ReadString('\n')
	s.check(err)
	jar, err := cookiejar.New(nil)
	s.check(err)
	browser := &http.Client{Jar: jar}
	return func() (sample, int) {
		started := time.Now()
		response, err := browser.Get(strings.TrimSpace(link))
		s.check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		s.check(err)
		result, rows := sample{Seconds: time.Since(started).Seconds()}, strings.Count(string(body), `role="switch"`)
		if rows == 0 {
			s.Fatalf("the list page has no row:\n%s", body)
		}
		return result, rows
	}, func() { cancel(); _ = ui.Wait() }
}

// startUp is the time in seconds that the Go runtime reports for initialising some packages.
func (s *session) startUp(box rig.Sandbox, packages ...string) (seconds float64) {
	out, err := box.With("GODEBUG=inittrace=1").Run("loadout", "--version")
	s.check(err)
	traced := false
	for line := range strings.Lines(out.Stderr) {
		var name string
		var at, took float64
		if _, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock", &name, &at, &took); err != nil {
			continue
		}
		traced = true
		if slices.ContainsFunc(packages, func(p string) bool { return strings.HasSuffix(name, p) }) {
			seconds += took / 1000
		}
	}
	if !traced {
		s.Fatalf("the runtime traced no package:\n%s", out)
	}
	return seconds
}
