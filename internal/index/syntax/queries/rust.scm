(use_declaration) @import
(mod_item !body) @import
[(line_comment) (block_comment)] @comment

(function_item name: (_) @name return_type: (_)? @of body: (_) @body) @function
(function_signature_item name: (_) @name return_type: (_)? @of) @function
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(enum_item name: (_) @name body: (_) @body) @enum
(enum_variant name: (_) @name) @constant
(trait_item name: (_) @name body: (_) @body) @interface
(type_item name: (_) @name type: (_) @of) @type
(const_item name: (_) @name) @constant
(static_item name: (_) @name type: (_) @of) @variable
(mod_item name: (_) @name body: (_) @body) @module
(macro_definition name: (_) @name) @macro
(field_declaration name: (_) @name type: (_) @of) @property
(impl_item type: (_) @name) @scope
(impl_item trait: (_) @implements)
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @extends))

(parameter pattern: (identifier) @local type: (_) @of)
(let_declaration pattern: (identifier) @local type: (_)? @of value: (_)? @of)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern "(" (identifier) @local)
(for_expression pattern: (identifier) @local)
(lifetime (identifier) @skip)

(identifier) @id
(type_identifier) @typeid
(field_identifier) @member
