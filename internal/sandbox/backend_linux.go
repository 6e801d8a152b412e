package sandbox

var candidates = []candidate{{"namespaces", probeNamespaces}, {"landlock", probeLandlock}}
