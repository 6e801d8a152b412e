(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import
[(line_comment) (block_comment)] @comment

(class_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(annotation_type_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_constant name: (_) @name) @constant
(method_declaration type: (_) @of name: (_) @name body: (_)? @body) @method
(constructor_declaration name: (_) @name body: (_) @body) @method
(field_declaration type: (_) @of declarator: (variable_declarator name: (_) @name)) @property
(constant_declaration declarator: (variable_declarator name: (_) @name)) @constant
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @of name: (_) @name) @property))
(superclass (_) @extends)
(extends_interfaces (type_list (_) @extends))
(super_interfaces (type_list (_) @implements))

(formal_parameter type: (_) @of name: (_) @local)
(local_variable_declaration type: (_) @of declarator: (variable_declarator name: (_) @local value: (_)? @of))
(enhanced_for_statement type: (_) @of name: (_) @local)
(catch_formal_parameter name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)

(identifier) @id
(type_identifier) @typeid
