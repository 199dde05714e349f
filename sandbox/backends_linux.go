package sandbox

var (
	bubblewrap   = backend{name: "bubblewrap", prepare: prepareBubblewrap}
	landlockOnly = backend{name: "landlock", prepare: prepareLandlock, refuses: landlockRefuses}
	backends     = []backend{bubblewrap, landlockOnly}
)
