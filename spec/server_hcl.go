package spec

import (
	"net/url"
	"strings"
	"time"
)

// read fills the server from a block, over what it already holds.
func (s *Server) read(r *reader) {
	// A block that gives its own way in replaces the one it is read over.
	if r.has("command") {
		s.Package, s.URL, s.Transport, s.Headers = Package{}, "", "", nil
	} else if r.has("url") {
		s.Package, s.Command, s.Args, s.Env, s.Cwd = Package{}, "", nil, nil, ""
	}
	r.value("command", &s.Command)
	r.values("args", &s.Args)
	r.valueMap("env", &s.Env)
	r.value("cwd", &s.Cwd)
	r.value("url", &s.URL)
	readChoice(r, "transport", &s.Transport, HTTP, SSE)
	r.valueMap("headers", &s.Headers)
	readChoice(r, "mode", &s.Mode, Direct, Supervised)
	r.duration("start_timeout", &s.StartTimeout)
	r.duration("call_timeout", &s.CallTimeout)
}

// Body is the inverse of reading a server block.
func (s Server) Body() Body {
	var b Body
	b.Text("source", s.Package.Source())
	b.Text("version", s.Package.Version)
	b.value("command", s.Command)
	b.values("args", s.Args)
	b.valueMap("env", s.Env)
	b.value("cwd", s.Cwd)
	b.value("url", s.URL)
	b.Text("transport", string(s.Transport))
	b.valueMap("headers", s.Headers)
	b.Text("mode", string(s.Mode))
	b.duration("start_timeout", s.StartTimeout)
	b.duration("call_timeout", s.CallTimeout)
	return b
}

func (b *Body) duration(name string, d time.Duration) {
	if d != 0 {
		b.Text(name, d.String())
	}
}

// check reports what makes a whole definition unusable.
func (s Server) check(r *reader) {
	misplaced := func(detail string, names ...string) {
		for _, name := range names {
			if r.has(name) {
				r.Add(r.at(name), "Attribute does not apply", "%s %s", name, detail)
			}
		}
	}
	switch {
	case r.has("command") && r.has("url"):
		r.Add(r.at("url"), "Both command and url", "A server is either started or dialled. Remove one.")
	case s.URL != "":
		misplaced("is for a server that is started, and this one has a url. Send a token in headers.", "args", "env", "cwd")
		if err := checkURL(s.URL); err != "" {
			r.Add(r.at("url"), "Wrong url", "%s", err)
		}
	case s.Command != "" || s.Package.Registry != "":
		misplaced("is for a server with a url. Pass a token in env.", "headers", "transport")
		if text, _ := s.Command.Text(); strings.Contains(text, " ") && !strings.ContainsAny(strings.Fields(text + " .")[0], `/\`) {
			r.Add(r.at("command"), "Arguments in command", "command is the program alone. Move the rest to args = [...].")
		}
	default:
		r.Add(r.at("command"), "Nothing to start", "A server needs a command, a url or a source.")
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			r.Add(r.at("env"), "Wrong variable name", "%q cannot name an environment variable.", name)
		}
	}
	for name, value := range s.Headers {
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("-_.", c) }) {
			r.Add(r.at("headers"), "Wrong header name", "%q cannot name an HTTP header.", name)
		} else if strings.ContainsAny(string(value), "\r\n\x00") {
			r.Add(r.at("headers"), "Line break in a header", "The value of %s must be one line.", name)
		}
	}
}

func checkURL(v Value) string {
	if v.Parts()[0].Reference != Text {
		return ""
	}
	text, _ := v.Expand(func(p Part) (string, error) {
		if p.Reference != Text {
			return "0", nil
		}
		return p.Text, nil
	})
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "A url starts with https:// or http:// and names a host."
	}
	if password, ok := parsed.User.Password(); ok && password != "0" {
		return `A password in a url would be copied into every app's file. Use env("NAME") in its place.`
	}
	return ""
}
