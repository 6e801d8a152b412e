[(import_statement) (import_from_statement)] @import
(comment) @comment

(function_definition name: (_) @name return_type: (_)? @of body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @extends))
(assignment left: (identifier) @name type: (_)? @of right: (_)? @of) @variable
(function_definition
  name: (_) @is.__init__
  body: (block (expression_statement (assignment left: (attribute object: (identifier) attribute: (_) @name) type: (_)? @of right: (_) @of) @property)))

(lambda) @block
(parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(typed_parameter (identifier) @local type: (_) @of)
(default_parameter name: (identifier) @local)
(typed_default_parameter name: (_) @local type: (_) @of)
(list_splat_pattern (identifier) @local)
(dictionary_splat_pattern (identifier) @local)
(pattern_list (identifier) @local)
(tuple_pattern (identifier) @local)
(for_statement left: (identifier) @local)
(for_in_clause left: (identifier) @local)
(as_pattern_target (identifier) @local)
(keyword_argument name: (_) @skip)

(identifier) @id
