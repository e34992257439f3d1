package detect

import (
	"slices"
	"sort"
	"strings"
)

var (
	// urlStart also allows for browsers and Node, which take any slashes, or none, after http: and ws:.
	urlStart = pattern(`(?:^|[\s"'])(?:[\w-]+=)?((?i:https?|wss?):[/\\]*)|([A-Za-z][\w+.-]*://)`)
	// hostAndPort tells a host from a user and the start of a password that holds a slash.
	hostAndPort = pattern(`^(?:\[[^\]]*\]|[^:]+)(?::(?:\d*|\$[A-Z_]+))?(?:[,;].*)?$`)
)

// destinations finds what says where each URL in a text connects: its scheme, and
// its host with the marks on both sides. The stretches are in order and apart.
func destinations(text string) (spans []Span) {
	for _, at := range urlStart().FindAllStringSubmatchIndex(text, -1) {
		start, end := max(at[2], at[4]), at[1]
		spans = append(spans, Span{Start: start, End: end})
		// Programs disagree on what ends a host, so each reading counts.
		readings := []string{"/?# \t\r\n\"'", "/?#\\ \t\r\n\"'"}
		if at[0] == 0 { // In a value that is one URL, spaces and quotes end nothing.
			readings = append(readings, "/?#\n", "/?#\\\n")
		}
		if text[start:end] == "sqlserver://" {
			readings = []string{"/; \t\r\n\"'"}
		}
		for _, ends := range readings {
			spans = append(spans, shift(hostIn(text[end:], ends), end)...)
		}
	}
	return ordered(spans)
}

// hostIn finds the host in what follows a URL's scheme, with the @ before it and the one of ends after it.
func hostIn(rest, ends string) []Span {
	end := strings.IndexAny(rest, ends)
	if end < 0 {
		end = len(rest)
	}
	at := strings.LastIndexByte(rest[:end], '@')
	if at < 0 && !hostAndPort().MatchString(rest[:end]) {
		return nil
	}
	// A semicolon starts the settings of a connection string, which may hold a password.
	if settings := strings.IndexByte(rest[at+1:end], ';'); settings >= 0 && strings.Contains(rest[at+1:end], "=") {
		end = at + 1 + settings
	}
	return []Span{{Start: max(at, 0), End: min(end+1, len(rest))}}
}

// inBareDSN finds the password in user:password@host. A dotted name that comes before
// the last @ is a host to a program that reads the text as a URL, and so is no part of it.
func inBareDSN(text string) []Span {
	at := bareDSN().FindStringSubmatchIndex(text)
	if at == nil || isImage(text) || strings.HasPrefix(text, "npm:") {
		return nil
	}
	hosts := slices.DeleteFunc(hostIn(text, `/?#\`), func(host Span) bool {
		return !strings.Contains(text[host.Start:host.End], ".")
	})
	return without(Span{Start: at[2], End: at[3], Label: "password"}, hosts)
}

// sparingHosts cuts the destinations of URLs out of the spans that would become stars.
func sparingHosts(text string, spans []Span) (kept []Span) {
	if len(spans) == 0 || !strings.Contains(text, ":") {
		return spans
	}
	shown := destinations(text)
	for _, span := range spans {
		if span.Named || !maskable(text[span.Start:span.End]) {
			kept = append(kept, span)
		} else {
			kept = append(kept, without(span, shown)...)
		}
	}
	return kept
}

// without gives the pieces of a span that lie outside gaps, which are in order and apart.
func without(span Span, gaps []Span) (pieces []Span) {
	first := sort.Search(len(gaps), func(i int) bool { return gaps[i].End > span.Start })
	for _, gap := range gaps[first:] {
		if gap.Start >= span.End {
			break
		}
		if gap.Start > span.Start {
			pieces = append(pieces, Span{Start: span.Start, End: gap.Start, Label: span.Label})
		}
		span.Start = gap.End
	}
	if span.Start < span.End {
		pieces = append(pieces, span)
	}
	return pieces
}
