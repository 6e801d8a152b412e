(package_header (identifier) @package)
(import_header) @import
[(line_comment) (multiline_comment)] @comment

(class_declaration "interface" (type_identifier) @name) @interface
(class_declaration (type_identifier) @name (enum_class_body)) @enum
(class_declaration (type_identifier) @name) @class
(object_declaration (type_identifier) @name) @class
(type_alias (type_identifier) @name) @type
(enum_entry (simple_identifier) @name) @constant
(function_declaration (simple_identifier) @name (function_body)? @body) @function
(property_declaration (variable_declaration (simple_identifier) @name (user_type)? @of) (call_expression)? @of) @variable
(class_parameter (binding_pattern_kind) (simple_identifier) @name (user_type)? @of) @property
(delegation_specifier (_) @extends)

(lambda_literal) @block
(parameter (simple_identifier) @local (user_type)? @of)
(lambda_parameters (variable_declaration (simple_identifier) @local))

(simple_identifier) @id
(type_identifier) @typeid
