show_ir: true
