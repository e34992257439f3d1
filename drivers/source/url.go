package source

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/loadout/loadout/drivers/source/internal/remote"
)

// GitURL returns the URL to give git for "github:OWNER/REPO" or a git URL. It
// refuses anything that git or ssh could read as an option or a remote helper.
// The URL of an archive passes too, so look for those first.
func GitURL(source string) (url string, ok bool) {
	if strings.HasPrefix(source, "-") || strings.ContainsFunc(source, unicode.IsControl) {
		return "", false
	}
	if name, ok := strings.CutPrefix(source, "github:"); ok {
		owner, repository, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".git"), "/")
		if !isHostWord(owner) || !isWord(repository) {
			return "", false
		}
		return "https://github.com/" + owner + "/" + repository + ".git", true
	}
	if strings.Contains(source, "://") && !isURL(source) || !strings.Contains(source, "://") && !isSCPLike(source) {
		return "", false
	}
	return source, true
}

// ShowURL returns a URL fit for a message: no credentials, no query and no
// control characters.
func ShowURL(url string) string { return shown(remote.Redact(strings.ReplaceAll(url, " ", "%20"))) }

func isURL(source string) bool {
	parsed, err := url.Parse(source)
	if err != nil || !strings.HasPrefix(source, parsed.Scheme+"://") {
		return false
	}
	switch parsed.Scheme {
	case "file":
		return parsed.Path != ""
	case "http", "https":
		return parsed.Hostname() != ""
	case "ssh", "git+ssh", "git":
		return parsed.Hostname() != "" && parsed.Hostname()[0] != '-' && !strings.HasPrefix(parsed.User.Username(), "-")
	}
	return false
}

// isSCPLike accepts [user@]host:path. Without a user, the host needs a dot or
// the path ".git", which tells an ssh alias from a misspelt kind of source.
func isSCPLike(source string) bool {
	login, path, _ := strings.Cut(source, ":")
	user, host, hasUser := strings.Cut(login, "@")
	if !hasUser {
		host = user
	}
	if path == "" || path[0] == ':' || path[0] == '-' || !isHostWord(user) || !isHostWord(host) {
		return false
	}
	switch host {
	case "catalog", "npm", "pypi", "oci", "registry":
		return hasUser
	}
	isDrive := len(host) == 1
	return hasUser || !isDrive && (strings.Contains(host, ".") || strings.HasSuffix(path, ".git"))
}

func isHostWord(text string) bool { return isWord(text) && text[0] != '-' && text[0] != '.' }

func isWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(text, ".") != "" && strings.Trim(text, letters) == ""
}
