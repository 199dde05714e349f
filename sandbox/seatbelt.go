package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase allows what ordinary programs need. The keychain, other programs' services and every socket stay denied.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-read*)
(deny file-read* (regex #"^/dev/(tty.|r?disk)"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

// seatbeltNetwork allows IP sockets, name lookups and the checking of certificates.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltArgs returns the arguments of sandbox-exec. Paths travel as parameters, so no name can change the profile.
// A later rule overrides an earlier one, and a rule also holds for a path that does not exist yet.
func seatbeltArgs(policy *Policy, view view) []string {
	var args []string
	parameter := func(path string) string {
		name := fmt.Sprintf("P%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}

	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if policy.options.Network {
		profile.WriteString(seatbeltNetwork)
	}
	rules := view.rules
	fixed := rules.existing().pinnedDirs()
	for _, rule := range rules.sorted() {
		format := "(allow file-read* (subpath %[1]s))\n(deny file-write* (subpath %[1]s))\n"
		switch {
		case rule.access == hidden:
			format = "(deny file-read* file-write* (subpath %s))\n"
		case rule.access.writes():
			format = "(allow file-read* file-write* (subpath %s))\n"
			fixed = append(fixed, rule.path)
		}
		fmt.Fprintf(&profile, format, parameter(rule.path))
	}
	for _, dir := range fixed {
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal %s))\n", parameter(dir))
	}
	// The way to a readable path may lead through a hidden directory.
	profile.WriteString("(allow file-read-metadata)\n")
	return append(args, "-p", profile.String(), "--")
}
