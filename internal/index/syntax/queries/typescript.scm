(function_signature name: (_) @name) @function
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name body: (_) @body) @enum
(internal_module name: (_) @name body: (_) @body) @module
(interface_body (method_signature name: (_) @name) @method)
(interface_body (property_signature name: (property_identifier) @name type: (_)? @of) @property)
(class_body (method_signature name: (_) @name) @method)
(abstract_method_signature name: (_) @name) @method
(public_field_definition name: (_) @name type: (_)? @of value: (_)? @of) @property
(required_parameter (accessibility_modifier) pattern: (identifier) @name type: (_)? @of) @property
(extends_clause value: (_) @extends)
(extends_type_clause type: (_) @extends)
(implements_clause (_) @implements)

(function_type) @block
(required_parameter pattern: (identifier) @local type: (_)? @of)
(optional_parameter pattern: (identifier) @local type: (_)? @of)
(type_parameter name: (_) @local)

(type_identifier) @typeid
