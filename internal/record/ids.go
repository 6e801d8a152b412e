package record

// Tree is the id of a git tree: a set of files, with no history.
type Tree string

// CommitID is the id of a git commit. It is empty before a repository's first commit.
type CommitID string

// Ref is the full name of a git ref, such as refs/heads/main.
type Ref string
