(field_definition property: (_) @name value: (_)? @of) @property
(class_heritage (_) @extends)
(formal_parameters (identifier) @local)
(assignment_pattern left: (identifier) @local)
