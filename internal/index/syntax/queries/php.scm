(namespace_definition name: (_) @package)
[(namespace_use_declaration) (require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import
(comment) @comment

(class_declaration name: (_) @name body: (_) @body) @class
(trait_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_case name: (_) @name) @constant
(function_definition name: (_) @name return_type: (_)? @of body: (_) @body) @function
(method_declaration name: (_) @name return_type: (_)? @of body: (_)? @body) @method
(const_declaration (const_element . (name) @name)) @constant
(property_declaration type: (_)? @of (property_element (variable_name (name) @name))) @property
(property_promotion_parameter type: (_)? @of name: (variable_name (name) @name)) @property
(base_clause [(name) (qualified_name)] @extends)
(class_interface_clause [(name) (qualified_name)] @implements)
(use_declaration [(name) (qualified_name)] @extends)

(simple_parameter type: (_)? @of name: (variable_name (name) @local))
(assignment_expression left: (variable_name (name) @local) right: (_) @of)
(variable_name (name) @skip)

(name) @id
