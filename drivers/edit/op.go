package edit

import (
	"errors"
	"fmt"
	"slices"
)

// Action is what an Op does.
type Action int

const (
	Set    Action = iota // write Value at Key, creating missing parents
	Delete               // remove Key, if it is there
	Add                  // append Value to the list at Key, unless it is there
	Drop                 // remove every member equal to Value from the list at Key
)

// Op is one change. Value is a string, bool, number, []string, []any, Object
// or map with string keys, which are written sorted; in JSON also nil.
type Op struct {
	Action Action
	Key    []string
	Value  any
}

type changeKind int

const (
	changeKids changeKind = iota
	changeValue
	changeRemove
	changeMembers
)

// change is a batch of ops as a tree of keys, so that ops share their parents.
type change struct {
	kind   changeKind
	name   string
	kids   []*change
	byName map[string]*change
	value  any
	adds   []any
	wanted map[string]bool // by identity: true for an Add, false for a Drop
}

var errOverlap = errors.New("another change in the batch overlaps it")

func groupOps(format Format, ops []Op) (*change, error) {
	root := &change{}
	for _, op := range ops {
		if err := root.record(format, op); err != nil {
			return nil, fmt.Errorf("cannot change %s: %w", dottedKey(op.Key), err)
		}
	}
	return root, nil
}

func (c *change) record(format Format, op Op) (err error) {
	if len(op.Key) == 0 || len(op.Key) > maxDepth {
		return fmt.Errorf("a key has 1 to %d parts", maxDepth)
	}
	err = checkValue(format, op.Key)
	if err == nil && op.Action != Delete {
		err = checkValue(format, op.Value)
	}
	if err != nil {
		return err
	}
	if format == Markdown {
		if op, err = regionOp(op); err != nil {
			return err
		}
	}
	for _, name := range op.Key {
		if c.kind != changeKids {
			return errOverlap
		}
		c = c.kid(name)
	}
	kind := changeMembers
	switch op.Action {
	case Set:
		kind = changeValue
	case Delete:
		kind = changeRemove
	case Add, Drop:
	default:
		return fmt.Errorf("unknown action %d", op.Action)
	}
	if len(c.kids) > 0 || c.kind != changeKids && c.kind != kind ||
		c.kind == changeValue && identity(c.value) != identity(op.Value) {
		return errOverlap
	}
	c.kind, c.value = kind, op.Value
	if kind == changeMembers {
		return c.recordMember(op.Value, op.Action == Add)
	}
	return nil
}

func (c *change) recordMember(value any, add bool) error {
	id := identity(value)
	before, seen := c.wanted[id]
	if seen && before != add {
		return errOverlap
	}
	if c.wanted == nil {
		c.wanted = map[string]bool{}
	}
	c.wanted[id] = add
	if add && !seen {
		c.adds = append(c.adds, value)
	}
	return nil
}

func (c *change) kid(name string) *change {
	kid := c.byName[name]
	if kid == nil {
		if c.byName == nil {
			c.byName = map[string]*change{}
		}
		kid = &change{name: name}
		c.byName[name] = kid
		c.kids = append(c.kids, kid)
	}
	return kid
}

// fresh is the value to write where the key of c is absent, and false if there is nothing to write.
func (c *change) fresh() (any, bool) {
	switch c.kind {
	case changeValue:
		return c.value, true
	case changeMembers:
		return c.adds, len(c.adds) > 0
	case changeKids, changeRemove:
	}
	var fields Object
	for _, kid := range c.kids {
		if value, ok := kid.fresh(); ok {
			fields = append(fields, Field{kid.name, value})
		}
	}
	return fields, len(fields) > 0
}

func (c *change) drops(id string) bool {
	add, named := c.wanted[id]
	return named && !add
}

// missing returns the members to add to a list that holds the given identities.
func (c *change) missing(ids []string) []any {
	present := make(map[string]bool, len(ids))
	for _, id := range ids {
		present[id] = true
	}
	return slices.DeleteFunc(slices.Clone(c.adds), func(v any) bool { return present[identity(v)] })
}
