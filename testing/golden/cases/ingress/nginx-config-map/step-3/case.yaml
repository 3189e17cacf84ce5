# So does a ConfigMap that is missing.
delete: [ConfigMap edge/controller]
