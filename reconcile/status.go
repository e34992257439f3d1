package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/approve"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/reconcile/supervise"
	"github.com/loadout/loadout/spec"
)

// State is an item's condition in one word.
type State string

// The states.
const (
	OK       State = "ok"
	Off      State = "off"
	Pending  State = "pending"
	NeedsYou State = "needs-you"
)

// Status is the condition of every item.
type Status struct {
	Format   int           `json:"format"`
	Items    []*ItemStatus `json:"items"`
	Warnings []string      `json:"warnings"`
	// Updates is nil where the manifest schedules no checks.
	Updates *state.Updates `json:"updates,omitempty"`
	// Watch is nil where watch has never run for the manifest.
	Watch *state.Watch `json:"watch,omitempty"`
	// Followed lists the team repositories, for a status at user scope.
	Followed []state.Following `json:"followed,omitempty"`
	// Plan is what apply would do.
	Plan *plan.Plan `json:"-"`
}

// ItemStatus is the condition of one item, or of an app, as app.NAME.
type ItemStatus struct {
	Address spec.Address `json:"address"`
	State   State        `json:"state"`
	Reason  string       `json:"reason"`
	Apps    []string     `json:"apps"`
	Source  string       `json:"source,omitempty"`
	// Live describes the server in each running loadout process.
	Live []supervise.Live `json:"live,omitempty"`
	// Probe is what connecting to the server found.
	Probe *Probe `json:"probe,omitempty"`

	// Missing is a server's program, and Unset its variables, where this machine lacks them.
	Missing string   `json:"missing,omitempty"`
	Unset   []string `json:"unset,omitempty"`
	// Scopes says where the item is on, and which line decided that.
	Scopes []Scope `json:"-"`
	// Item is nil for what is not declared.
	Item *spec.Item `json:"-"`
	// Places lists where the item is, or is to be, installed.
	Places []Place `json:"-"`
}

// Place is one slot of an item, and what it needs.
type Place struct {
	Path   string      `json:"path"`
	Apps   []string    `json:"apps"`
	Action plan.Action `json:"action,omitempty"`
	// Relayed says that the app starts loadout there, and Reason why, if the manifest did not ask for it.
	Relayed bool   `json:"relayed,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Team says that the place has the team's version, and not this person's override.
	Team bool `json:"team,omitempty"`
}

func (s *ItemStatus) needs(reason string) {
	switch {
	case s.State != NeedsYou:
		s.State, s.Reason = NeedsYou, reason
	case !strings.Contains(s.Reason, reason):
		s.Reason += "\n" + reason
	}
}

// Find returns the item that a user named.
func (s *Status) Find(typed string) (*ItemStatus, error) {
	var addresses []spec.Address
	for _, item := range s.Items {
		if item.Item != nil {
			addresses = append(addresses, item.Address)
		}
	}
	address, err := spec.FindAddress(typed, addresses)
	if err != nil {
		return nil, err
	}
	return s.Items[slices.IndexFunc(s.Items, func(item *ItemStatus) bool { return item.Address == address })], nil
}

// Show describes one item. What a project does not declare is looked for in
// the user manifest, whose items reach it too.
func (r *Reconciler) Show(ctx context.Context, typed string) (*ItemStatus, error) {
	status, err := r.Status(ctx)
	if err != nil {
		return nil, err
	}
	item, err := status.Find(typed)
	if user, _ := ForUser(r.Host); err != nil && !r.User && user.Exists() {
		user.Offline, user.Progress = r.Offline, r.Progress
		if mine, userErr := user.Show(ctx, typed); userErr == nil {
			return mine, nil
		}
	}
	if err != nil && r.From == "" {
		err = cmp.Or(r.inFollowed(typed), err)
	}
	return item, err
}

// inFollowed says which team repository an item comes from, if any.
func (r *Reconciler) inFollowed(typed string) error {
	files := new(disk.Tracker)
	for _, following := range state.AllFollowed(r.Host, files) {
		inventory, _ := state.Followed(r.Host, following.URL).Inventory(files) // Damaged state is reported with its own manifest.
		if address, err := spec.FindAddress(typed, slices.Collect(maps.Keys(byAddress(inventory.Items)))); err == nil {
			return fmt.Errorf("%s comes from a repository that you follow; run loadout show %[1]s --from %s", address, following.URL)
		}
	}
	return nil
}

// Status looks at every item. It starts no server.
func (r *Reconciler) Status(ctx context.Context) (*Status, error) {
	watch, _ := r.Store().Watch() // The loop writes a damaged record anew.
	// What a running loop leaves alone for want of approval needs the user.
	var options Options
	if watch != nil && watch.Running && !watch.Yes && watch.Holding == "" {
		trusted, _ := r.Trusted(new(disk.Tracker)) // The loop reports a failure.
		options.Unattended = !trusted
	}
	u, err := r.newRun(ctx, options, disk.Recall(r.memoryPath()))
	// Someone who only follows a team has no manifest of their own.
	if errors.Is(err, ErrNoManifest) && r.From == "" && len(r.followed()) > 0 {
		return &Status{Format: 1, Items: []*ItemStatus{}, Warnings: []string{"you have no manifest of your own; for what you follow, give " + state.FollowedFlags(r.Host)}, Followed: r.followed()}, nil
	}
	if err != nil {
		return nil, err
	}
	defer u.close()
	status := &Status{Format: 1, Items: []*ItemStatus{}, Warnings: u.plan.Warnings, Plan: u.plan, Watch: watch, Followed: r.followed()}
	if back := u.inventory.RolledBack; u.heldByRollback() {
		status.Warnings = append(status.Warnings, fmt.Sprintf(
			"rolled back to generation %d; %s", back.To, u.untilWhen()))
	}
	if status.Updates, err = u.updateStatus(); err != nil {
		status.Warnings = append(status.Warnings, err.Error())
	}
	byAddress := map[spec.Address]*ItemStatus{}
	of := func(address spec.Address) *ItemStatus {
		if byAddress[address] == nil {
			byAddress[address] = &ItemStatus{Address: address, State: OK, Apps: []string{}}
			status.Items = append(status.Items, byAddress[address])
		}
		return byAddress[address]
	}
	for address, item := range u.items {
		s := of(address)
		s.Item, s.Source, s.Apps = item, item.Origin(), append(s.Apps, item.Apps...)
		if s.Scopes = u.explain(item, u.rendered.scopes); !item.Enabled {
			s.State, s.Reason = Off, "it has no workspace on this machine"
			if len(s.Scopes) > 0 {
				s.Reason = "disabled at " + s.Scopes[0].Line
			}
		} else if len(item.Apps) == 0 {
			s.State, s.Reason = Off, "no app is chosen for it"
		}
	}
	serving := map[string]bool{}
	for _, res := range u.resources {
		if res.Want != nil && u.items[res.Address] != nil && len(res.Apps) > 0 {
			s := of(res.Address)
			place := Place{Path: res.Slot.Path, Apps: res.Apps, Action: res.change.Action, Relayed: res.Want.Relayed, Reason: res.Want.Reason}
			if place.Team = s.Item.Team != nil && !res.Personal && !place.Relayed && !res.Want.Switch && !sameSubstance(s.Item, s.Item.Team); place.Team {
				place.Reason = "it holds the team's version"
			}
			s.Places = append(s.Places, place)
		}
		for _, name := range res.Apps {
			serving[name] = serving[name] || res.Want != nil && !res.Want.Switch && res.Address.Kind() == spec.KindServer && !u.User
		}
	}
	for _, s := range status.Items {
		s.keepReached()
		if apps := s.withoutOverride(); apps != nil && s.State == OK {
			s.Reason = fmt.Sprintf("%s; the team's version in %s", strings.Join(s.Apps, ", "), strings.Join(apps, ", "))
		}
	}
	for _, change := range u.plan.Changes {
		if change.Address != plan.LockAddress && (change.Address != plan.LocalAddress || change.Action.Stops()) {
			of(change.Address).note(change)
		}
	}
	for address, reasons := range u.stillOn {
		if s := byAddress[address]; s != nil && s.State == Off {
			for _, reason := range reasons {
				s.needs(reason)
			}
		}
	}
	machine := u.newMachine()
	for address, item := range u.items {
		if live(item) && item.Server != nil {
			machine.checkServer(of(address))
		}
	}
	changed, err := approve.Open(u.Store()).Changes(u.definitions.Servers)
	if err != nil {
		return nil, err
	}
	for _, change := range changed {
		of(spec.KindServer.Address(change.Server)).needs(fmt.Sprintf(
			"its tool %s has changed and is withheld; see the difference with loadout trust %s%s", change.Tool, change.Server, u.Flag()))
	}
	for _, running := range supervise.Query(ctx, u.Store()) {
		if s := byAddress[spec.KindServer.Address(running.Server)]; s != nil {
			if s.Live = append(s.Live, running); running.State == supervise.NeedsYou {
				s.needs(running.Reason)
			}
		}
	}
	for _, a := range u.apps() {
		if serving[a.Name] && !u.trusted(a.Trust) {
			s := of(spec.Address("app." + a.Name))
			s.Apps = []string{a.Name}
			s.needs(fmt.Sprintf("%s loads no server here until it trusts this folder; %s", a.Title, a.Trust.How))
		}
	}
	slices.SortFunc(status.Items, func(a, b *ItemStatus) int { return strings.Compare(string(a.Address), string(b.Address)) })
	return status, nil
}

// keepReached leaves out the apps that have no place for the item.
func (s *ItemStatus) keepReached() {
	// An app may read an item at its source, or through the gateway.
	if !live(s.Item) || !isPlaced(s.Address) || throughGateway(s.Item) || s.Item.LocalPath != "" {
		return
	}
	s.Apps = slices.DeleteFunc(s.Apps, func(name string) bool {
		return !slices.ContainsFunc(s.Places, func(p Place) bool { return slices.Contains(p.Apps, name) })
	})
	if len(s.Apps) == 0 && s.State == OK {
		s.needs("none of its apps has a place for it here; see the warnings, and declare it in another manifest or for another app")
	}
}

// withoutOverride names the apps that get the team's version only.
func (s *ItemStatus) withoutOverride() (apps []string) {
	for _, name := range s.Apps {
		has := func(team bool) bool {
			return slices.ContainsFunc(s.Places, func(p Place) bool { return p.Team == team && slices.Contains(p.Apps, name) })
		}
		if has(true) && !has(false) {
			apps = append(apps, name)
		}
	}
	return apps
}

func (s *ItemStatus) note(c plan.Change) {
	switch {
	case c.Action.Stops() || c.Drift:
		reason := c.Reason
		if !strings.HasPrefix(reason, c.Path) {
			reason = c.Path + ": " + reason
		}
		if !c.Action.Stops() {
			reason += "; run apply to restore it"
		}
		s.needs(reason)
	case s.State == OK || s.State == Off:
		s.State, s.Reason = Pending, "run apply to "+string(c.Action)+" it"
		if c.Action == plan.Adopt || c.Action == plan.Remove {
			s.Reason = c.Reason + "; " + s.Reason
		}
	}
}
