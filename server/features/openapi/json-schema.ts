import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

function convert(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }): void {
      // Replies allow other fields, because a later version may add some.
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      // zod leaves out the default of a value that it converts.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default ??= zodSchema.def.defaultValue;
      if (io === 'output' || !(zodSchema instanceof z.ZodPipe)) return;
      // `choice` and `wholeNumber` also accept loosely typed text. The document shows the parsed type instead.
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
