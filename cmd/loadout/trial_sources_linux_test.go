package main

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/loadout/loadout/catalog/registry/registrytest"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// front wraps the handler of a source's server.
type front = func(server http.Handler) http.Handler

func direct(server http.Handler) http.Handler { return server }

// remoteKinds serve a skill's files in each way that loadout fetches them, and give the source.
var remoteKinds = map[string]func(trial, map[string]string, front) string{
	"git": func(p trial, files map[string]string, wrap front) string {
		return p.remote(files, gittest.Options{Wrap: wrap})
	},
	"installed git": func(p trial, files map[string]string, wrap front) string {
		// A rewritten URL is left to the installed git.
		rewrite := "url." + p.remote(files, gittest.Options{Wrap: wrap}) + ".insteadOf"
		p.git("config", "--global", rewrite, "https://git.invalid/kit.git")
		return "https://git.invalid/kit.git"
	},
	"archive": func(p trial, files map[string]string, wrap front) string {
		data := p.zipped(files)
		handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
		return p.host(wrap(handler)) + "/kit.zip"
	},
	"npm": func(p trial, files map[string]string, wrap front) string {
		registry := registrytest.Serve(p)
		behind, err := url.Parse(registry.URL)
		p.must(err)
		registry.URL = p.host(wrap(httputil.NewSingleHostReverseProxy(behind)))
		registry.PublishNPM(registrytest.Package{Name: "kit", Version: "1.0.0", Files: files})
		p.env = append(p.env, registry.Env()...)
		return "npm:kit"
	},
}

func forEachRemoteKind(t *testing.T, test func(p trial, serve func(map[string]string, front))) {
	t.Parallel()
	for name, kind := range remoteKinds {
		t.Run(name, func(t *testing.T) {
			p := newTrial(t)
			test(p, func(files map[string]string, wrap front) { p.declareSkill(kind(p, files, wrap)) })
		})
	}
}

func (p trial) declareSkill(source string) {
	p.save("extensions.hcl", fmt.Sprintf("%sskill \"tidy\" { source = %q }\n", forClaude, source))
}

func (p trial) host(handler http.Handler) string {
	server := httptest.NewServer(handler)
	p.Cleanup(server.Close)
	return server.URL
}

func (p trial) zipped(files map[string]string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, text := range files {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		p.must(err)
		_, err = io.WriteString(file, text)
		p.must(err)
	}
	p.must(archive.Close())
	return packed.Bytes()
}

// bulkySkill does not compress to less than bulk bytes.
func bulkySkill() map[string]string {
	noise := make([]byte, bulk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return map[string]string{"SKILL.md": skillHead, "table.txt": hex.EncodeToString(noise)}
}

const bulk = 128 << 10

func (p trial) uninstall() { p.must(os.RemoveAll(filepath.Join(p.dir, ".claude"))) }

func (p trial) installed(files map[string]string) {
	p.Helper()
	for name, text := range files {
		if got := p.read(".claude/skills/tidy/" + name); got != text {
			p.Fatalf("%s was installed as %.200q", name, got)
		}
	}
}
