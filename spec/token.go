package spec

import (
	"bytes"
	"regexp"
	"sync"
)

// tokenPattern matches the credentials whose issuers gave them a shape of their own.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{36}|xox[abprs]-[\w-]{20,}` +
		`|sk-(ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_live_\w{20,}|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,}|lin_api_\w{30,}` +
		`|ntn_\w{30,}|sntry[su]_[\w+/=]{30,}|sbp_[a-f0-9]{40}|figd_[\w-]{30,}|tvly-[\w-]{25,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})`)
})

// FindTokens gives the start and end of whatever in text has the shape of a
// well-known credential.
func FindTokens(text []byte) [][]int {
	// Every such token has a long run without a space or a quote.
	const shortest = 20
	run := 0
	for _, c := range text {
		if run++; !isAlphanumeric(rune(c)) && c != '_' && c != '-' {
			run = 0
		} else if run == shortest {
			return tokenPattern().FindAllIndex(text, -1)
		}
	}
	return nil
}

// MaskTokens hides what FindTokens finds, and keeps its length.
func MaskTokens(text []byte) (masked []byte, found bool) {
	tokens := FindTokens(text)
	if tokens == nil {
		return text, false
	}
	masked = bytes.Clone(text)
	for _, at := range tokens {
		copy(masked[at[0]:], bytes.Repeat([]byte("*"), at[1]-at[0]))
	}
	return masked, true
}
