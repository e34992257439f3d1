package remote

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/fetch"
)

// setting is one line of git's configuration.
type setting struct{ key, value string }

// settings returns the configuration that git clone would use: that of the
// system, the user and the environment, and not that of any repository.
func (c *Client) settings(ctx context.Context) []setting {
	c.configOnce.Do(func() {
		var out bytes.Buffer
		// Other repositories rely on the result, whatever becomes of this one.
		ctx, dog := fetch.Watch(context.WithoutCancel(ctx), c.Stall, nil)
		defer dog.Stop()
		cmd := gitCommand(ctx, c.inheritedEnv(), os.DevNull, "config", "--list", "--null")
		cmd.Stdout = &out
		// A configuration that git cannot read has no settings to honour.
		_ = cmd.Run()
		for entry := range strings.SplitSeq(out.String(), "\x00") {
			key, value, _ := strings.Cut(entry, "\n")
			c.config = append(c.config, setting{key, value})
		}
	})
	return c.config
}

// customised reports whether the user told git how to reach an HTTP address.
func (c *Client) customised(ctx context.Context, address string) bool {
	for _, name := range []string{
		"ALL_PROXY", "all_proxy", "GIT_ALLOW_PROTOCOL", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_NO_VERIFY",
		"GIT_SSL_VERSION", "GIT_SSL_CIPHER_LIST", "GIT_PROXY_SSL_CAINFO", "GIT_PROXY_SSL_CERT", "GIT_HTTP_PROXY_AUTHMETHOD",
	} {
		if c.Host.Getenv(name) != "" {
			return true
		}
	}
	return slices.ContainsFunc(c.settings(ctx), func(s setting) bool {
		section, _, _ := strings.Cut(s.key, ".")
		switch name := s.key[strings.LastIndex(s.key, ".")+1:]; section {
		case "url":
			return name == "insteadof" && strings.HasPrefix(address, s.value)
		case "http":
			return !slices.Contains([]string{"postbuffer", "maxrequests", "lowspeedlimit", "lowspeedtime"}, name)
		case "protocol":
			return s.key == "protocol.allow" || strings.HasPrefix(s.key, "protocol.http")
		}
		return false
	})
}

// inheritedEnv leaves out what points git at the repository of a calling hook,
// and what makes it print credentials.
func (c *Client) inheritedEnv() []string {
	// An empty environment, unlike a nil one, does not stand for this process's.
	return slices.DeleteFunc(append([]string{}, c.Host.Env...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
			"GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_CURL_VERBOSE":
			return true
		}
		return strings.HasPrefix(name, "GIT_TRACE")
	})
}

// env is the environment of a git that must not prompt.
func (c *Client) env(ctx context.Context) []string {
	env := append(c.inheritedEnv(), "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS_REQUIRE=never", "SSH_ASKPASS=", "LC_ALL=C")
	namesSSH := slices.ContainsFunc(c.settings(ctx), func(s setting) bool { return s.key == "core.sshcommand" })
	if c.Host.Getenv("GIT_SSH_COMMAND") == "" && c.Host.Getenv("GIT_SSH") == "" && !namesSSH {
		env = append(env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes")
	}
	// Not every build of git reads SSL_CERT_FILE.
	namesAuthority := func(s setting) bool { return strings.HasSuffix(s.key, ".sslcainfo") }
	if file := c.certificateFile(); file != "" && !slices.ContainsFunc(c.settings(ctx), namesAuthority) {
		env = append(env, "GIT_SSL_CAINFO="+file)
	}
	return env
}
