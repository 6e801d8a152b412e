package text

import (
	"strconv"
	"strings"
)

// Ranges words numbers that are in order, as in "1-3, 5".
func Ranges(numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		part, start := strconv.Itoa(numbers[i]), i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if i > start {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
