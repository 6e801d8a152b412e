; C++ uses these too. A @name may be a whole declarator, such as *name(void).
(preproc_include) @import
(comment) @comment

(function_definition type: (_)? @of declarator: (_) @name body: (_) @body) @function
(declaration type: (_)? @of declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @name) @function
(struct_specifier name: (_) @name body: (_) @body) @struct
(union_specifier name: (_) @name body: (_) @body) @struct
(enum_specifier name: (_) @name body: (_) @body) @enum
(enumerator name: (_) @name) @constant
(type_definition type: (struct_specifier !name body: (_) @body) declarator: (_) @name) @struct
(type_definition type: (enum_specifier !name body: (_) @body) declarator: (_) @name) @enum
(type_definition type: (_) @of declarator: (_) @name) @type
(preproc_function_def name: (_) @name) @macro
(preproc_def name: (_) @name value: (_)) @macro
(field_declaration type: (_) @of declarator: (_) @name) @property
(declaration type: (_) @of declarator: (_) @name) @variable

(parameter_declaration type: (_) @of declarator: (_) @local)

(identifier) @id
(type_identifier) @typeid
(field_identifier) @member
