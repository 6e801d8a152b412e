(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(using_directive) @import
(comment) @comment

(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @constant
(delegate_declaration name: (_) @name) @type
(method_declaration returns: (_) @of name: (_) @name body: (_)? @body) @method
(constructor_declaration name: (_) @name body: (_)? @body) @method
(local_function_statement name: (_) @name body: (_)? @body) @function
(property_declaration type: (_) @of name: (_) @name) @property
(field_declaration (variable_declaration type: (_) @of (variable_declarator . (identifier) @name))) @property
(base_list [(identifier) (qualified_name) (generic_name) (primary_constructor_base_type)] @extends)

(parameter type: (_)? @of name: (_) @local)
(local_declaration_statement (variable_declaration type: (_) @of (variable_declarator . (identifier) @local (_)? @of)))
(foreach_statement left: (identifier) @local)

(identifier) @id
