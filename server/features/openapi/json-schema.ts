import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

function convert(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }): void {
      // A reply may gain fields.
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      // zod leaves out the default of a value that it converts.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default ??= zodSchema.def.defaultValue;
      if (io === 'output' || !(zodSchema instanceof z.ZodPipe)) return;
      // `choice` and `wholeNumber` take text as people type it; what a script should send is their far end.
      const { out } = zodSchema;
      if (!(out instanceof z.ZodEnum || out instanceof z.ZodNumber)) return;
      delete jsonSchema.anyOf;
      Object.assign(jsonSchema, convert(out, io));
    },
  });
  return converted;
}

export function requestSchema(shape: z.ZodRawShape): JsonSchema {
  return convert(z.strictObject(shape), 'input');
}

export function replySchema(schema: z.ZodType): JsonSchema {
  return convert(schema, 'output');
}
