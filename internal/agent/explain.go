package agent

// RoleExplain explains one of the codebase documents, and changes nothing.
const RoleExplain Role = "explain"
