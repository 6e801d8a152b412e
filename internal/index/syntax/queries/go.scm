(package_clause (package_identifier) @package)
(import_spec) @import
(comment) @comment

(function_declaration name: (_) @name result: (_)? @of body: (_)? @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @parent))
  name: (_) @name result: (_)? @of body: (_)? @body) @method
(method_elem name: (_) @name result: (_)? @of) @method
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @struct
(type_spec name: (_) @name type: (interface_type "{" @body)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name type: (_) @of) @type
(const_spec name: (identifier) @name) @constant
(var_spec name: (identifier) @name type: (_)? @of value: (_)? @of) @variable
(field_declaration name: (_) @name type: (_) @of) @property
(field_declaration !name type: (_) @extends)
(interface_type (type_elem . (_) @extends .))

(func_literal) @block
(parameter_declaration name: (_) @local type: (_) @of)
(variadic_parameter_declaration name: (_) @local)
(short_var_declaration left: (expression_list . (identifier) @local) right: (_) @of)
(short_var_declaration left: (expression_list "," . (identifier) @local))
(range_clause left: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @local))
(composite_literal type: [(type_identifier) (qualified_type)] @of body: (_ (keyed_element . (literal_element (identifier) @key))))
(keyed_element . (literal_element (identifier) @key))

(identifier) @id
(type_identifier) @typeid
(field_identifier) @member
