package plain

// Rule returns a permission rule for people: as it is written, and also in words if it does not explain itself.
func Rule(text string) string {
	if text == "Bash(@readonly)" {
		return "all commands that only read: " + text
	}
	return text
}
