package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns ` Did you mean "x"?` for the known word nearest to typed, or
// "" where none is near.
func Suggest[S ~string](typed string, known []S) string {
	typed = strings.ToLower(typed)
	// More than one slip in three letters makes another word.
	most := min(3, (len(strings.TrimLeft(typed, "-"))+1)/3)
	best, least := "", most+1
	for _, word := range known {
		lower := strings.ToLower(string(word))
		distance := levenshtein.Distance(typed, lower, nil)
		if extends(lower, typed) || extends(typed, lower) {
			distance = min(distance, most, 2)
		}
		if distance == 2 && sameLetters(typed, lower) {
			distance = 1
		}
		if distance < least {
			best, least = string(word), distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

// NotOneOf is the sentence for a word that is not among the known ones, with a suggestion where one is near.
func NotOneOf[S ~string](typed S, known []S) string {
	return fmt.Sprintf("%q is not one of: %s.%s", typed, Join(known, ", "), Suggest(string(typed), known))
}

func extends(word, part string) bool {
	return len(part) > 2 && (strings.HasPrefix(word, part) || strings.HasSuffix(word, part))
}

// sameLetters tells two swapped letters from two wrong ones.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
