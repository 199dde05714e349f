package sandbox

import "os/exec"

var backends = []backend{{name: "seatbelt", prepare: prepareSeatbelt}}

func prepareSeatbelt(policy *Policy) (confiner, error) {
	return func(cmd *exec.Cmd, view view) error {
		wrap(cmd, "/usr/bin/sandbox-exec", seatbeltArgs(policy, view))
		return cmd.Start()
	}, nil
}
