; What JavaScript and TypeScript share.
(import_statement) @import
(export_statement source: (_)) @import
(export_statement (export_clause) !source) @export
(export_statement value: (identifier)) @export
(call_expression function: (import) arguments: (arguments . (string))) @import
(call_expression function: (identifier) @is.require arguments: (arguments . (string) .)) @import
(comment) @comment

(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(class_declaration name: (_) @name body: (_) @body) @class
(class_body (method_definition name: (_) @name body: (_) @body) @method)
(variable_declarator name: (identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator value: (object (method_definition name: (_) @name body: (_) @body) @method))
(program (expression_statement (assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function))
(lexical_declaration "const" (variable_declarator name: (identifier) @name value: (_)? @of) @constant)
(variable_declarator name: (identifier) @name value: (_)? @of) @variable

[(arrow_function) (function_expression) (method_definition)] @block
(arrow_function parameter: (_) @local)
(shorthand_property_identifier_pattern) @local
(array_pattern (identifier) @local)
(pair_pattern value: (identifier) @local)
(rest_pattern (identifier) @local)
(for_in_statement left: (identifier) @local)
(catch_clause parameter: (identifier) @local)

[(identifier) (shorthand_property_identifier)] @id
[(property_identifier) (private_property_identifier)] @member
