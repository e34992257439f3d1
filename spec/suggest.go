package spec

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns ` Did you mean "x"?` for the known word nearest to typed, or
// "" where none is near.
func Suggest[S ~string](typed string, known []S) string {
	typed = strings.ToLower(typed)
	best, least := "", min(3, len(typed)/2+1)+1
	for _, word := range known {
		lower := strings.ToLower(string(word))
		distance := levenshtein.Distance(typed, lower, nil)
		if len(typed) > 2 && (strings.HasPrefix(lower, typed) || strings.HasSuffix(lower, typed)) || len(lower) > 2 && strings.HasPrefix(typed, lower) {
			distance = min(distance, 2)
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
