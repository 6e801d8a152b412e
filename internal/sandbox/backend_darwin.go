package sandbox

var candidates = []candidate{{"seatbelt", probeSeatbelt}}
