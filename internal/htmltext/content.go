package htmltext

import (
	"slices"
	"strings"
)

// mainContent returns the part of a page that a reader came for, without what surrounds it on every page of its site.
func mainContent(root *node) *node {
	measure(root)
	main := root.find(func(n *node) bool { return n.size > root.size/20 && (n.tag == "main" || n.attribute("role") == "main") })
	if main == nil {
		main = root.find(func(n *node) bool { return n.tag == "article" && n.size > root.size/2 })
	}
	if main == nil {
		main = root
	}
	prune(main, main.size, main != root)
	return main
}

// measure sets the sizes, and drops the elements that show no text.
func measure(n *node) {
	if n.tag == "" {
		n.size = len(strings.TrimSpace(n.source))
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		switch child.tag {
		case "svg", "template", "select", "datalist", "canvas", "audio", "video", "annotation", "annotation-xml":
			return true
		}
		measure(child)
		n.size += child.size
		return false
	})
}

// prune keeps whatever has most of the text, however it is marked: a page may be an index, or be hidden until a script has run.
func prune(n *node, total int, inContent bool) {
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		if child.tag != "" && child.size <= total*4/5 && (isNavigation(child, inContent) || isHidden(child)) {
			return true
		}
		prune(child, total, inContent || child.tag == "article" || child.tag == "section" || child.tag == "pre")
		return false
	})
}

func isNavigation(n *node, inContent bool) bool {
	switch n.tag {
	case "nav", "dialog", "noscript":
		return true
	case "button":
		return n.size < len("Copy to clipboard.") // a longer one is rather the question that opens an answer
	}
	switch n.attribute("role") {
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog":
		return true
	}
	for class := range strings.FieldsSeq(n.attribute("class")) {
		switch class {
		case "navbar", "breadcrumb", "breadcrumbs", "sphinxsidebar", "linenos", "lineno", "mw-editsection":
			return true
		}
	}
	if inContent || !isBlock(n.tag) {
		return false
	}
	// Around the content these are the site's. Within it they are its title, its notes and its authors.
	isFrame := func(name string) bool {
		return slices.Contains([]string{"header", "footer", "aside", "sidebar", "nav", "navigation", "menu"}, name)
	}
	return (isFrame(n.tag) || isFrame(n.attribute("id")) || slices.ContainsFunc(strings.Fields(n.attribute("class")), isFrame)) &&
		n.find(func(inner *node) bool { return inner.tag == "h1" || inner.tag == "pre" }) == nil
}

// isHidden is false for what a click shows, such as the same example in another language.
func isHidden(n *node) bool {
	until, hidden := n.lookup("hidden")
	hidden = hidden && until != "until-found" || n.attribute("aria-hidden") == "true" ||
		strings.Contains(strings.ReplaceAll(n.attribute("style"), " ", ""), "display:none")
	return hidden && n.attribute("role") != "tabpanel"
}
