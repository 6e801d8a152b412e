(class_specifier name: (_) @name body: (_) @body) @class
(namespace_definition name: (_) @name body: (_) @body) @module
(alias_declaration name: (_) @name type: (_) @of) @type
(field_declaration type: (_) @of declarator: [
  (function_declarator)
  (pointer_declarator declarator: (function_declarator))
  (reference_declarator (function_declarator))] @name) @method
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @extends)

(for_range_loop type: (_) @of declarator: (_) @local)

(namespace_identifier) @typeid
