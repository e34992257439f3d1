package declare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// serverTable is one object of servers in an app's file.
type serverTable struct {
	spec.ServerFile
	readers []string
	app     string
	// folder is the project that a table in a user-level file is for, or "".
	folder string
}

// appEntry is one server in a table. Its Server holds no secret, and is zero
// for an entry that cannot be imported but still has its name.
type appEntry struct {
	*serverTable
	app.Parsed
	name string
	// value is the entry as the file has it.
	value  any
	record plan.Record
	moved  []tidy.Moved
	usable bool
}

// tables lists the apps' server files at a site, each once, in the order of the apps' ImportRank.
func (s *surveyor) tables(site app.Site) []*serverTable {
	var tables []*serverTable
	byPlace := map[string]*serverTable{}
	for _, a := range s.apps {
		files := site.Places(s.r.Host, a).Servers
		for _, file := range a.Project.Servers {
			if site.Dir == "" && s.User && file.Private && spec.IsHostPath(file.Path) {
				file.Path = s.r.Host.Short(s.r.Host.Path(file.Path))
				files = append(files, file)
			}
		}
		for _, file := range files {
			for _, file.Path = range append([]string{file.Path}, file.Aliases...) {
				key := s.slotKey(s.r.Dir, spec.Slot{Form: spec.Entry, Path: file.Path, Key: file.Key})
				table := byPlace[key]
				if table == nil {
					table = &serverTable{}
					byPlace[key], tables = table, append(tables, table)
				}
				if table.readers = append(table.readers, a.Name); table.app != s.likeliest(table.readers) {
					table.ServerFile, table.app = file, a.Name
				}
			}
		}
	}
	rank := func(t *serverTable) int { return app.Builtin.ImportRank(t.app) }
	slices.SortStableFunc(tables, func(a, b *serverTable) int { return rank(b) - rank(a) })
	return tables
}

// entries reads every server at a site that no manifest has written.
func (s *surveyor) entries(site app.Site) (entries []*appEntry) {
	documents := map[string]*edit.Document{}
	for _, table := range s.tables(site) {
		document, read := documents[table.Path]
		if !read {
			document = s.document(table.ServerFile)
			documents[table.Path] = document
		}
		if document == nil {
			continue
		}
		each := slices.Index(table.Key, "DIR")
		if each < 0 {
			entries = append(entries, s.readTable(table, s.object(document, table.Path, table.Key))...)
			continue
		}
		// The rest of each project is the app's own state, which may be tens of megabytes.
		dirs, err := document.Keys(table.Key[:each]...)
		if err != nil {
			s.faulty(table.Path, err)
			continue
		}
		for _, dir := range dirs {
			one := *table
			one.Key = slices.Clone(table.Key)
			one.Key[each] = dir
			servers := s.object(document, table.Path, one.Key)
			if len(servers) == 0 {
				continue
			}
			if one.folder, err = disk.RealDir(filepath.FromSlash(dir)); err != nil || !filepath.IsAbs(filepath.FromSlash(dir)) {
				s.warn("%s has servers for %s, which is no folder on this machine, so they are left out", table.Path, s.r.Host.Short(dir))
				continue
			}
			entries = append(entries, s.readTable(&one, servers)...)
		}
	}
	return entries
}

// document gives nil for a file that is missing or at fault.
func (s *surveyor) document(file spec.ServerFile) *edit.Document {
	path := s.real(s.r.Dir, file.Path)
	if _, err := s.files.Kind(path); disk.IsMissing(err) || s.outside(file.Path) {
		return nil
	}
	data, err := s.files.ReadFile(path, edit.MaxSize)
	var document *edit.Document
	if err == nil {
		document, err = edit.Parse(app.FormatOf(file.Path, file.Format), data)
	}
	if err != nil {
		s.faulty(file.Path, err)
		return nil
	}
	return document
}

func (s *surveyor) faulty(path string, err error) {
	if syntax, ok := errors.AsType[*edit.SyntaxError](err); ok {
		path, err = fmt.Sprint(path, ":", syntax.Line), errors.New(syntax.Cause)
	}
	// A project's private servers share a file with everything else, so its fault says nothing of the project.
	inUse := s.inUse
	s.unreadable(path, err)
	s.inUse = inUse || !spec.IsHostPath(path)
}

func (s *surveyor) object(document *edit.Document, path string, key []string) map[string]any {
	value, _, err := document.Get(key...)
	object, ok := value.(map[string]any)
	if err == nil && value != nil && !ok {
		err = fmt.Errorf("%s is not an object", cmp.Or(strings.Join(key, "."), "the file"))
	}
	if err != nil {
		s.faulty(path, err)
	}
	return object
}

func (s *surveyor) readTable(table *serverTable, servers map[string]any) (entries []*appEntry) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		slot := spec.Slot{Form: spec.Entry, Path: table.Path, Key: append(slices.Clip(table.Key), name)}
		parsed, err := app.Parse(table.Dialect, servers[name])
		// Without a server, an entry only switches off one that is defined elsewhere.
		isSwitch := errors.Is(err, app.ErrNoServer) && parsed.Disabled
		s.inUse = s.inUse || !isSwitch
		if s.owned[s.slotKey(s.r.Dir, slot)] || parsed.Relay || isSwitch {
			continue
		}
		holder := plan.Holder{Format: app.FormatOf(table.Path, table.Format), Personal: s.User || table.Private}
		entry := &appEntry{serverTable: table, Parsed: parsed, name: name, value: servers[name]}
		entry.record = plan.Imported(slot, holder, "", []string{table.app}, servers[name], parsed.Read)
		if waiting, ok := s.pending[s.slotKey(s.r.Dir, slot)]; ok && waiting.Digest == entry.record.Digest {
			continue
		}
		if err == nil {
			err = s.clean(entry)
		}
		if entry.usable = err == nil; err != nil && s.wanted(entry) {
			s.warn("%s: %q %v; fix it there, then run import again", table.Path, name, err)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (s *surveyor) wanted(e *appEntry) bool { return s.only == "" || e.app == s.only }

// clean makes an entry's server fit for the manifest.
func (s *surveyor) clean(e *appEntry) error {
	server := e.Server
	// Some apps split a command at its spaces.
	if command, _ := server.Command.Text(); !strings.ContainsAny(command, `"'`) {
		if words := strings.Fields(command); len(words) > 0 && !strings.ContainsAny(words[0], `/\`) {
			server.Command, server.Args = spec.Literal(words[0]), append(spec.Literals(words[1:]...), server.Args...)
		}
	}
	s.names.reserve(server)
	server, e.moved = tidy.Secrets(e.name, server)
	// Any other version would have to be looked up before the next apply.
	if packaged := tidy.Source(server); packaged.Package.Version != "" && registry.Exact(packaged.Package) && registry.Check(packaged.Package) == nil {
		server = packaged
	}
	if !s.User {
		server = tidy.Rewrite(server, s.portable)
	}
	e.Server = server
	block := spec.Block{Type: string(spec.KindServer), Label: "entry", Body: server.Body()}.String()
	if s.sound[block] {
		return nil
	}
	_, err := spec.Decode(spec.Listed, []spec.Document{{Name: spec.ManifestFile, Data: []byte(block)}}, nil)
	s.sound[block] = err == nil
	if problems, ok := errors.AsType[*spec.Problems](err); ok {
		return fmt.Errorf("cannot be declared as it is (%s)", strings.ToLower(problems.Diagnostics[0].Summary))
	}
	return err
}

// portable makes a path in the project hold in every checkout.
func (s *surveyor) portable(value spec.Value) spec.Value {
	before, rest, found := strings.Cut(string(value), string(spec.Literal(s.r.Dir)))
	if !found || before != "" && !strings.HasSuffix(before, "=") || rest != "" && rest[0] != '/' && rest[0] != filepath.Separator {
		return value
	}
	return spec.Value(before) + spec.Ref(spec.WorkspaceRoot) + spec.Value(filepath.ToSlash(rest))
}

// leaveTimeouts keeps an entry's timeouts out of its block, so that they stay in the entry like any field that loadout does not manage.
func (e *appEntry) leaveTimeouts() {
	dialect := e.Dialect
	dialect.StartTimeout, dialect.CallTimeout = "", ""
	parsed, _ := app.Parse(dialect, e.value) // It has been parsed with them.
	e.Server.StartTimeout, e.Server.CallTimeout, e.Left = 0, 0, parsed.Left
	e.record = plan.Imported(e.record.Slot, e.record.Holder, "", e.record.Apps, e.value, parsed.Read)
}

// takeover is the record that lets apply replace the entry.
func (e *appEntry) takeover(address spec.Address) plan.Import {
	imported := plan.Import{Record: e.record}
	imported.Address = address
	for _, moved := range e.moved {
		imported.Needs = append(imported.Needs, imported.Need(moved.Variable, moved.Value()))
	}
	// A default, a prompt or a file gave these their values, and the manifest has none of those.
	for _, variable := range e.Server.Names(spec.Env) {
		if slices.ContainsFunc(e.Notes, func(note string) bool { return strings.Contains(note, variable) }) {
			imported.Needs = append(imported.Needs, plan.Need{Name: variable})
		}
	}
	return imported
}
