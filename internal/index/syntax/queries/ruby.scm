(call !receiver method: (identifier) @is.require arguments: (argument_list . (string))) @import
(call !receiver method: (identifier) @is.require_relative arguments: (argument_list . (string))) @import
(comment) @comment

(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @constant
(superclass (_) @extends)
(call !receiver method: (identifier) @is.include arguments: (argument_list [(constant) (scope_resolution)] @implements))

[(block) (do_block)] @block
(assignment left: (identifier) @local right: (_) @of)
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)

(identifier) @id
(constant) @typeid
