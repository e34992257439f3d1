package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// pick shows a numbered list and gives the indexes that the user chose, in
// order and at least one. The caller makes sure that there is a terminal.
func (s *session) pick(ctx context.Context, question string, options []string) ([]int, error) {
	for i, option := range options {
		s.err.Lines(fmt.Sprintf("  %*d  %s", len(strconv.Itoa(len(options))), i+1, option))
	}
	for {
		reply, err := s.ask(ctx, question+" [numbers such as 1 3-5, all, or none] ")
		if err != nil {
			return nil, err
		}
		picked, err := choices(reply, len(options))
		switch {
		case err != nil:
			s.err.Note("%v", err)
		case len(picked) == 0:
			return nil, errors.New("cancelled; nothing was written")
		default:
			return picked, nil
		}
	}
}

// choices reads the answer to a list of n options.
func choices(reply string, n int) ([]int, error) {
	var picked []int
	for _, word := range strings.Fields(strings.ReplaceAll(strings.ToLower(reply), ",", " ")) {
		switch word {
		case "none", "n", "q":
			return nil, nil
		case "all", "a":
			word = "1-" + strconv.Itoa(n)
		}
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first < 1 || last < first || last > n {
			return nil, fmt.Errorf("%q is not a number or a range between 1 and %d", word, n)
		}
		for i := first; i <= last; i++ {
			picked = append(picked, i-1)
		}
	}
	slices.Sort(picked)
	return slices.Compact(picked), nil
}
