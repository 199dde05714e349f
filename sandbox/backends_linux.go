package sandbox

var (
	bubblewrap   = backend{"bubblewrap", prepareBubblewrap}
	landlockOnly = backend{"landlock", prepareLandlock}
	backends     = []backend{bubblewrap, landlockOnly}
)
