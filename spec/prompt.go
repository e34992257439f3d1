package spec

// Prompt is what the file of a command or agent says, in no app's syntax.
type Prompt struct {
	// Gemini marks a command that was written in Gemini's syntax. All else is in Claude Code's.
	Gemini bool `json:"gemini,omitempty"`
	// Settings are the file's keys but for its name, description and text, sorted.
	Settings []Setting `json:"settings,omitempty"`
	// Spans is a command's text, cut where it asks something of the app.
	Spans []Span `json:"spans,omitempty"`
}

// Setting is one key of a front matter.
type Setting struct {
	Key string `json:"key"`
	// YAML is what follows the colon, as written.
	YAML string `json:"yaml,omitempty"`
	// Text and List are the value, read as one and as several.
	Text string   `json:"text,omitempty"`
	List []string `json:"list,omitempty"`
}

// Span is a stretch of a command's text.
type Span struct {
	Role SpanRole `json:"role,omitempty"`
	// Written is the stretch itself, and Inner the command line or path in it.
	Written string `json:"written"`
	Inner   string `json:"inner,omitempty"`
}

// SpanRole is what an app does with a Span.
type SpanRole int

// The roles.
const (
	// SpanText is passed on, with the user's arguments filled in.
	SpanText SpanRole = iota
	// SpanShell is replaced by a command's output.
	SpanShell
	// SpanFile is replaced by a file's content.
	SpanFile
)
