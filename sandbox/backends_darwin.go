package sandbox

var backends = []backend{{"seatbelt", prepareSeatbelt}}

func prepareSeatbelt(policy *Policy) (confinement, error) {
	return seatbeltWith("/usr/bin/sandbox-exec", policy), nil
}
