package sandbox

import "os/exec"

var backends = []backend{{"seatbelt", prepareSeatbelt}}

func prepareSeatbelt(policy *Policy) (func(*exec.Cmd) error, error) {
	return func(cmd *exec.Cmd) error {
		wrap(cmd, "/usr/bin/sandbox-exec", seatbeltArgs(policy))
		return cmd.Start()
	}, nil
}
