package sandbox

var backends = []backend{{"seatbelt", prepareSeatbelt}}
