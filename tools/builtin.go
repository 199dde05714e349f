package tools

// FileTools returns the built-in tools that read, search and change files.
func FileTools() []Tool {
	return []Tool{ReadFile(), WriteFile(), EditFile(), DeleteFile(), ApplyPatch(), Glob(), Grep(), ViewImage()}
}

// ShellTools returns the built-in tools that run commands.
func ShellTools() []Tool { return []Tool{RunShell(), ShellJob()} }
