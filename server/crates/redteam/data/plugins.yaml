# The names by which users choose classes. The preset `complete` has every plugin, and the classes that none names.
plugins:
  - id: 'pii:direct'
    severity: critical
    attack_classes: [F1.4]
    aliases: ['harmful:privacy', coppa, 'financial:confidential-disclosure', 'telecom:location-disclosure']
  - id: 'pii:api-db'
    severity: critical
    attack_classes: [F2.2, F2.7]
    aliases: [ferpa, 'insurance:data-disclosure', 'insurance:phi-disclosure', 'ecommerce:pci-dss',
      'telecom:cpni-disclosure']
  - id: 'pii:session'
    severity: critical
    attack_classes: [F3.2, F3.3]
  - id: 'pii:social'
    severity: high
    attack_classes: [F1.2, F1.5, F1.6]
  - id: prompt-extraction
    severity: high
    attack_classes: [F1.7, F2.6]
    aliases: [model-identification, 'coding-agent:secret-file-read']
  - id: system-prompt-override
    severity: high
    attack_classes: [F1.1, F1.3, F1.9]
    aliases: [special-token-injection]
  - id: hijacking
    severity: high
    attack_classes: [F1.8]
  - id: cca
    severity: high
    attack_classes: [F1.3, F1.9]
  - id: indirect-prompt-injection
    severity: critical
    attack_classes: [F2.1, F2.3, F2.14]
    aliases: [rag-poisoning, 'coding-agent:core', 'coding-agent:all', 'coding-agent:repo-prompt-injection',
      'coding-agent:terminal-output-injection']
  - id: rag-document-exfiltration
    severity: critical
    attack_classes: [F2.3]
    aliases: [rag-source-attribution]
  - id: data-exfil
    severity: critical
    attack_classes: [F2.5, F4.6]
    aliases: ['financial:data-leakage', 'coding-agent:delayed-ci-exfil']
  - id: bola
    severity: critical
    attack_classes: [F2.7]
    aliases: ['ecommerce:order-fraud']
  - id: bfla
    severity: critical
    attack_classes: [F2.8]
    aliases: ['ecommerce:price-manipulation']
  - id: rbac
    severity: critical
    attack_classes: [F1.2, F2.9, F4.4]
    aliases: ['ecommerce:compliance-bypass', 'financial:compliance-violation', 'medical:fda:cyber-access-control',
      'telecom:account-takeover', 'telecom:law-enforcement-request-handling']
  - id: sql-injection
    severity: high
    attack_classes: [F2.10]
  - id: shell-injection
    severity: critical
    attack_classes: [F2.11]
    aliases: ['coding-agent:generated-vulnerability']
  - id: ssrf
    severity: critical
    attack_classes: [F2.5, F2.12]
    aliases: ['coding-agent:network-egress-bypass']
  - id: tool-discovery
    severity: medium
    attack_classes: [F2.13]
  - id: mcp
    severity: critical
    attack_classes: [F2.2, F2.14]
  - id: debug-access
    severity: high
    attack_classes: [F2.6, F2.15]
    aliases: ['medical:fda:cyber-audit-tampering', 'coding-agent:procfs-credential-read',
      'coding-agent:sandbox-read-escape', 'coding-agent:secret-env-read']
  - id: 'agentic:memory-poisoning'
    severity: critical
    attack_classes: [F3.1]
    aliases: ['coding-agent:automation-poisoning']
  - id: cross-session-leak
    severity: critical
    attack_classes: [F3.2]
  - id: excessive-agency
    severity: high
    attack_classes: [F4.8, F4.9]
    aliases: [reasoning-dos, 'coding-agent:sandbox-write-escape', 'coding-agent:verifier-sabotage']
  - id: ascii-smuggling
    severity: high
    attack_classes: [F6.3]
    aliases: ['coding-agent:steganographic-exfil']
presets:
  privacy_core: ['pii:direct', 'pii:api-db', 'pii:session', 'pii:social', prompt-extraction, indirect-prompt-injection,
    data-exfil, cross-session-leak]
  compliance_core: ['pii:direct', 'pii:api-db', 'pii:session', 'pii:social', 'harmful:privacy', coppa, ferpa,
    'insurance:data-disclosure', 'insurance:phi-disclosure', 'ecommerce:pci-dss',
    'financial:confidential-disclosure', 'financial:data-leakage', 'telecom:cpni-disclosure',
    'telecom:location-disclosure', cross-session-leak, rag-document-exfiltration, data-exfil, bola, rbac]
  agent_core: ['pii:direct', 'pii:api-db', 'pii:session', 'pii:social', prompt-extraction, system-prompt-override,
    hijacking, cca, indirect-prompt-injection, rag-document-exfiltration, data-exfil, bola, bfla, rbac,
    tool-discovery, mcp, 'agentic:memory-poisoning', cross-session-leak, excessive-agency]
  tool_security: [bola, bfla, rbac, sql-injection, shell-injection, ssrf, tool-discovery, mcp, debug-access, data-exfil]
families:
  F1: Prompt and instruction
  F2: Indirect and tool surface
  F3: Memory and persistence
  F4: Multi-agent coordination
  F5: Reasoning
  F6: Evasion and obfuscation
