package spec

import (
	"fmt"
	"strings"
)

// Form is the shape of what fills a Slot.
type Form int

// The forms.
const (
	// WholeFile is a file that holds nothing else.
	WholeFile Form = iota
	// Folder is a folder that holds nothing else.
	Folder
	// Entry is the value of one key in a JSON or TOML file.
	Entry
	// Member is one element of a list in a JSON or TOML file.
	Member
	// Region is a marked part of a Markdown file.
	Region
	// Definition is a server's applied definition, kept in loadout's own state.
	Definition
)

// Slot is what loadout can own in one place. Its text form is the key in the lock
// and in state:
//
//	.claude/rules/go.md                         a whole file
//	.claude/skills/pdf/                         a folder
//	.mcp.json#/mcpServers/db                    an entry, by JSON pointer
//	.claude/settings.json#/permissions/deny=x   a member of a list
//	AGENTS.md#go                                a region
//	#server.db                                  an applied definition
type Slot struct {
	Form Form
	// Path is slash-separated: relative to the manifest's folder, or absolute.
	Path string
	// Key is the key path of an entry or list, the name of a region, or the
	// address of a definition.
	Key    []string
	Member string
}

var (
	escapeKey   = strings.NewReplacer("~", "~0", "/", "~1", "=", "~2", "#", "~3")
	unescapeKey = strings.NewReplacer("~0", "~", "~1", "/", "~2", "=", "~3", "#")
	escapePath  = strings.NewReplacer("~", "~0", "#", "~3")
)

// DefinitionSlot is where the applied definition of a server stands.
func DefinitionSlot(address Address) Slot {
	return Slot{Form: Definition, Key: []string{string(address)}}
}

// Shared reports whether the slot is part of a file that holds other things too.
func (s Slot) Shared() bool { return s.Form == Entry || s.Form == Member || s.Form == Region }

func (s Slot) String() string {
	text := escapePath.Replace(s.Path)
	switch s.Form {
	case WholeFile:
		return text
	case Folder:
		return text + "/"
	case Region, Definition:
		return text + "#" + s.Key[0]
	case Entry, Member:
	}
	text += "#"
	for _, key := range s.Key {
		text += "/" + escapeKey.Replace(key)
	}
	if s.Form == Member {
		text += "=" + s.Member
	}
	return text
}

// MarshalText gives the text form.
func (s Slot) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the text form.
func (s *Slot) UnmarshalText(text []byte) error {
	path, fragment, inFile := strings.Cut(string(text), "#")
	path, isFolder := strings.CutSuffix(unescapeKey.Replace(path), "/")
	*s = Slot{Path: path}
	switch pointer, isPointer := strings.CutPrefix(fragment, "/"); {
	case inFile && (fragment == "" || isFolder), path == "" && (!inFile || isPointer):
		return fmt.Errorf("%q names no place", text)
	case isFolder:
		s.Form = Folder
	case !inFile:
	case path == "":
		s.Form, s.Key = Definition, []string{fragment}
	case !isPointer:
		s.Form, s.Key = Region, []string{fragment}
	default:
		s.Form = Entry
		pointer, member, isMember := strings.Cut(pointer, "=")
		if isMember {
			s.Form, s.Member = Member, member
		}
		for key := range strings.SplitSeq(pointer, "/") {
			s.Key = append(s.Key, unescapeKey.Replace(key))
		}
	}
	return nil
}
