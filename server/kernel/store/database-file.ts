export const DATABASE_FILE = 'berth.db';
